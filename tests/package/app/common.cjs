const slopeOfSquare = (wg) =>
  wg
    .grad((x) => x.mul(x))(3)
    .item();

import('wengert').then(async (wg) => {
  await wg.init();
  // This one has not been started, so it works only if it is the same engine.
  const required = require('wengert');
  console.log(JSON.stringify({ imported: slopeOfSquare(wg), required: slopeOfSquare(required) }));
});
