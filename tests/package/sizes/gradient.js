import * as wg from 'wengert';

await wg.init();
console.log(
  wg
    .grad((x) => x.mul(x).sin())(3)
    .item(),
);
