// A Gaussian process: the gradient of its log likelihood by its three settings, in float64.
const POINTS = 500;

function wengert(wg) {
  const dtype = 'float64';
  const x = wg.linspace(0, 10, POINTS, { dtype });
  const y = x.sin().unsqueeze(1);
  const loss = (settings) => {
    const [length, height, noise] = settings.unbind();
    const kernel = x.unsqueeze(1).sub(x).div(length).square().mul(-0.5).exp().mul(height);
    const l = wg.linalg.cholesky(kernel.add(wg.eye(POINTS, { dtype }).mul(noise)));
    return y.mul(wg.choleskySolve(y, l)).sum().div(2).add(l.diagonal().log().sum());
  };
  return { f: wg.grad(loss), args: [wg.tensor([1, 1, 0.1], { dtype })] };
}

/** @type {import('./index.mjs').Application} */
export const gp = { wengert, peers: {}, tolerance: 1e-9, eager: { ms: 100, activationBytes: 30e6 }, needs: ['linalg'] };
