/** The lessons in order. Each is the folder of its name, and the URL `lessons/NAME/`. */
export const LESSONS = [
  {
    name: 'sensitivity',
    title: 'A derivative is a sensitivity',
    summary: 'Nudge the input and watch the output. Then see why nudging fails, at large steps and at small ones.',
  },
  {
    name: 'chain-rule',
    title: 'The chain rule on a tape',
    summary: 'Write each operation down, and read the list backwards. Where a value is used twice, its gradients add.',
  },
  {
    name: 'tensors',
    title: 'Gradients of tensors',
    summary: 'A broadcast turns into a sum, a gather into a scatter-add, and a matrix product into two more.',
  },
  {
    name: 'jacobians',
    title: 'Forward against reverse',
    summary: 'One mode finds the Jacobian by columns and the other by rows. The shape decides which is cheaper.',
  },
  {
    name: 'your-own-rule',
    title: 'Write a backward rule',
    summary: 'Teach the engine a new operation, and have your rule checked against finite differences.',
  },
  {
    name: 'no-gradient',
    title: 'Where there is no gradient',
    summary: 'Staircases, a NaN from a branch that was never taken, and the straight-through trick.',
  },
  {
    name: 'descent',
    title: 'Four ways downhill',
    summary: 'SGD, momentum, Adam and Newton race on a surface that you type.',
  },
  {
    name: 'memory',
    title: 'What the tape costs',
    summary: 'Measure the memory that a backward pass needs, and trade some of it for time.',
  },
  {
    name: 'your-own-tape',
    title: 'Build your own tape',
    summary: 'Write reverse mode in forty lines of JavaScript, a function at a time, and train a neuron with it.',
  },
  {
    name: 'simulation',
    title: 'Through a simulation',
    summary: 'Aim a throw by gradient descent. Then watch the gradient of a chaotic system explode.',
  },
] as const;

export type LessonName = (typeof LESSONS)[number]['name'];
