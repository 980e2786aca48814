import * as wg from 'wengert';

await wg.init();
const model = new wg.nn.Sequential(new wg.nn.Linear(4, 8), new wg.nn.ReLU(), new wg.nn.Linear(8, 3));
const adam = new wg.optim.Adam(model.parameters());
const step = wg.jit((x, y) => adam.minimize(() => wg.crossEntropy(model.forward(x), y)));
console.log(step(wg.randn([16, 4]), wg.randint(0, 3, [16])).item());
