// The U-Net of demos/node against its original, tests/fixtures/training/unet.py.
import { diffusionLoss, UNet } from '../../demos/node/unet.mjs';
import { assertClose, own, readFixture, test, wg } from './support.mjs';

const { tensors, cases: losses } = readFixture('unet');

for (const [way, compile] of Object.entries({ eager: (f) => f, compiled: wg.jit })) {
  test(`the ${way} U-Net follows PyTorch's losses for ${losses.length} steps`, () => {
    const model = own(new UNet());
    model.loadStateDict(
      Object.fromEntries(Object.keys(model.stateDict()).map((name) => [name, tensors[`model/${name}`]])),
    );
    const optimizer = own(new wg.optim.AdamW(model, { lr: 0.005 }));
    const step = compile((...batch) => optimizer.minimize(() => diffusionLoss(model, ...batch)));
    const { pictures, times, noises } = tensors;
    const found = losses.map((_, i) => step(...[pictures, times, noises].map((all) => all.select(0, i))));
    assertClose(wg.stack(found), losses, 1e-4);
  });
}
