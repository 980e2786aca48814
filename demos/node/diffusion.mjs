// node demos/node/diffusion.mjs
// A denoising diffusion model, which learns to draw 8 by 8 pictures of upright stripes.
import * as wg from 'wengert';
import { diffusionLoss, noiseSchedule, TIMESTEPS, UNet } from './unet.mjs';

const [STEPS, BATCH] = [300, 16];

await wg.init();
wg.manualSeed(0);

const model = new UNet();
const optimizer = new wg.optim.AdamW(model);
const schedule = wg.optim.cosineSchedule(0.01, STEPS);

const step = wg.jit(() => {
  const pictures = wg.randn([BATCH, 1, 1, 8]).sign().expand([BATCH, 1, 8, 8]);
  const t = wg.randint(0, TIMESTEPS, [BATCH]);
  return optimizer.minimize(() => diffusionLoss(model, pictures, t, wg.randnLike(pictures)));
});
for (let i = 0; i < STEPS; i++) {
  optimizer.lr = schedule(i);
  const loss = step().item();
  if (i % 50 === 0) console.log(`step ${i}: loss ${loss.toFixed(4)}`);
}

const { betas, alphaBars } = noiseSchedule();
let x = wg.randn([BATCH, 1, 8, 8]);
for (let t = TIMESTEPS - 1; t >= 0; t--) {
  const [beta, alphaBar] = [betas.data()[t], alphaBars.data()[t]];
  const noise = model.forward(x, wg.full([BATCH], t));
  x = x.sub(noise.mul(beta / Math.sqrt(1 - alphaBar))).div(Math.sqrt(1 - beta));
  if (t > 0) x = x.add(wg.randnLike(x).mul(Math.sqrt(beta)));
}

// In noise, half of the pixels are like the one below, and half like the one beside. In stripes, all and half.
const alike = (/** @type {number} */ dim) => x.sign().diff({ dim }).eq(0).to('float32').mean().item().toFixed(2);
console.log(`alike downwards: ${alike(2)}\nalike sideways: ${alike(3)}`);
for (const row of x.select(0, 0).squeeze(0).unbind())
  console.log(Array.from(row.data(), (pixel) => (pixel > 0 ? '##' : ' .')).join(''));
