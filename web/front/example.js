import * as wg from 'wengert';

await wg.init();

// The slope of sin(x²) at x = 3.
const slope = wg.grad((x) => x.mul(x).sin());
console.log(slope(3).item()); // about -5.467

// Fit y = 2x + 1 by gradient descent.
const x = wg.randn([64, 1]);
const y = x.mul(2).add(1);
const line = new wg.nn.Linear(1, 1);
const sgd = new wg.optim.SGD(line.parameters(), { lr: 0.1 });
for (let step = 0; step < 100; step++) {
  sgd.minimize(() => wg.mseLoss(line.forward(x), y));
}
console.log(line.weight.item(), line.bias.item()); // about 2 and 1
