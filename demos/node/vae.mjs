// node demos/node/vae.mjs
// A variational autoencoder, which learns to draw 8 by 8 pictures of a cross.
import * as wg from 'wengert';

const { nn } = wg;

await wg.init();
wg.manualSeed(0);

class VAE extends nn.Module {
  encoder = new nn.Sequential(new nn.Linear(64, 128), new nn.ReLU(), new nn.Linear(128, 2 * 4));
  decoder = new nn.Sequential(new nn.Linear(4, 128), new nn.ReLU(), new nn.Linear(128, 64), new nn.Sigmoid());

  /** @param {wg.Tensor} x */
  forward(x) {
    const [mu, logvar] = this.encoder.forward(x).chunk(2, 1);
    const std = logvar.mul(0.5).exp();
    const z = mu.add(wg.randnLike(std).mul(std));
    return { reconstruction: this.decoder.forward(z), mu, logvar };
  }
}

/**
 * The negative evidence lower bound, for each picture.
 * @param {ReturnType<VAE['forward']>} output
 * @param {wg.Tensor} x
 */
function loss({ reconstruction, mu, logvar }, x) {
  const bce = wg.binaryCrossEntropy(reconstruction, x, { reduction: 'sum' });
  const kld = logvar.add(1).sub(mu.square()).sub(logvar.exp()).sum().mul(-0.5);
  return bce.add(kld).div(x.shape[0]);
}

const line = () => wg.randint(0, 8, [2048, 1]).eq(wg.arange(8));
const pictures = line().unsqueeze(2).logicalOr(line().unsqueeze(1)).flatten(1).to('float32');

const model = new VAE();
const { history } = await wg.fit(model, [pictures, pictures], {
  optimizer: new wg.optim.Adam(model, { lr: 0.005 }),
  loss,
  epochs: 30,
  batchSize: 64,
  compile: true,
});

// There are 64 crosses, so no model can do better than log(64), or 4.16. One that ignores its code has 34.8.
console.log(`negative ELBO: ${history[history.length - 1].loss.toFixed(2)}`);
const sample = model.decoder.forward(wg.randn([4])).reshape([8, 8]);
for (const row of sample.unbind()) console.log(Array.from(row.data(), (pixel) => (pixel > 0.5 ? '##' : ' .')).join(''));
