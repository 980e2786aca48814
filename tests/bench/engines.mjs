/**
 * What can be timed. An adapter is a file in engines/. The rivals are the peers of the small models, `ort` and `torch`
 * are those of the networks, and `peer` stands for those that an application brings.
 */
export const ENGINES = {
  compiled: { title: 'Wengert compiled', adapter: 'wengert', isRival: false },
  eager: { title: 'Wengert eager', adapter: 'wengert', isRival: false },
  tfjs: { title: 'TF.js', adapter: 'tfjs', isRival: true },
  jaxjs: { title: 'jax-js', adapter: 'jaxjs', isRival: true },
  ort: { title: 'ONNX Runtime Web', adapter: 'ort', isRival: false },
  torch: { title: 'PyTorch', isRival: false },
  peer: { title: 'The peer', adapter: 'peer', isRival: false },
};
