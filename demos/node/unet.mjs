// A small U-Net that tells the noise in a picture, and its loss. diffusion.mjs trains it.
import * as wg from 'wengert';

const { nn } = wg;

export const TIMESTEPS = 50;

/** A residual block, whose features the time scales and shifts. */
class Block extends nn.Module {
  /**
   * @param {number} inChannels
   * @param {number} outChannels
   */
  constructor(inChannels, outChannels) {
    super();
    this.conv1 = new nn.Conv2d(inChannels, outChannels, 3, { padding: 1 });
    this.norm = new nn.GroupNorm(2, outChannels);
    this.time = new nn.Linear(16, 2 * outChannels);
    this.conv2 = new nn.Conv2d(outChannels, outChannels, 3, { padding: 1 });
    this.skip = new nn.Conv2d(inChannels, outChannels, 1);
  }

  /**
   * @param {wg.Tensor} x
   * @param {wg.Tensor} embedding
   */
  forward(x, embedding) {
    const [scale, shift] = this.time.forward(embedding).unsqueeze(2).unsqueeze(3).chunk(2, 1);
    const h = this.norm.forward(this.conv1.forward(x)).mul(scale.add(1)).add(shift);
    return this.conv2.forward(h.silu()).add(this.skip.forward(x));
  }
}

export class UNet extends nn.Module {
  embed = new nn.Sequential(new nn.Linear(16, 16), new nn.SiLU());
  down = new Block(1, 8);
  middle = new Block(8, 16);
  up = new Block(16 + 8, 8);
  out = new nn.Conv2d(8, 1, 1);

  /**
   * @param {wg.Tensor} x [batch, 1, height, width]
   * @param {wg.Tensor} t [batch]
   */
  forward(x, t) {
    const angles = t.unsqueeze(1).mul(
      wg
        .arange(8)
        .mul(-Math.log(100) / 8)
        .exp(),
    );
    const embedding = this.embed.forward(wg.cat([angles.sin(), angles.cos()], 1));
    const fine = this.down.forward(x, embedding);
    const coarse = this.middle.forward(wg.avgPool2d(fine, 2), embedding);
    const widened = wg.interpolate(coarse, { scaleFactor: 2, mode: 'bilinear' });
    return this.out.forward(this.up.forward(wg.cat([widened, fine], 1), embedding));
  }
}

/** The variance of the noise that each timestep adds, and the share of the picture's that is left after it. */
export function noiseSchedule() {
  const betas = wg.linspace(0.001, 0.2, TIMESTEPS);
  return { betas, alphaBars: wg.sub(1, betas).cumprod(0) };
}

/**
 * @param {UNet} model
 * @param {wg.Tensor} pictures
 * @param {wg.Tensor} t
 * @param {wg.Tensor} noise
 */
export function diffusionLoss(model, pictures, t, noise) {
  const alphaBar = noiseSchedule().alphaBars.indexSelect(0, t).view([-1, 1, 1, 1]);
  const noisy = alphaBar.sqrt().mul(pictures).add(wg.sub(1, alphaBar).sqrt().mul(noise));
  return wg.mseLoss(model.forward(noisy, t), noise);
}
