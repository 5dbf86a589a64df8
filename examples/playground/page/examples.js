// The formulas to pick from. The page opens on the first.
export const EXAMPLES = [
  {
    title: 'The δ rule',
    about:
      'One sigmoid unit and its error. The gradient of net is the unit’s δ, and the gradient of w is δ times x. Many books give δ a minus sign.',
    formula: 'net = w x\no = σ(net)\nE = ½(t - o)²',
    inputs: 'w=0.3 x=2 t=1',
    wrt: 'w',
  },
  {
    title: 'Two paths to one input',
    about: 'x reaches f along two paths, so its gradient is the sum of two parts.',
    formula: 'u = x y\nv = sin(x)\nf = u + v',
    inputs: 'x=1 y=2',
    wrt: 'x',
  },
  {
    title: 'A hidden layer',
    about: 'Backpropagation in matrix form. Each edge shows the rule that sends δ back along it.',
    formula: 'z = W x\nh = σ(z)\no = V h\nE = ½‖o - t‖²',
    inputs: 'x=[1,2] t=[1,0]\nW=[[0.1,0.4],[-0.3,0.2]]\nV=[[0.5,-0.6],[0.7,0.8]]',
    wrt: 'W',
    boxes: 'statements',
  },
  {
    title: 'Logistic regression',
    about: 'Cross-entropy cancels the slope of the sigmoid, so the gradient of z is only p − y.',
    formula: 'z = wᵀx + b\np = σ(z)\nL = -y log p - (1 - y) log(1 - p)',
    inputs: 'w=[0.5,-0.3] x=[1,2] b=0.4 y=1',
    wrt: 'w',
    boxes: 'statements',
  },
  {
    title: 'Least squares',
    about: 'The gradient of x is 0 where AᵀA x = Aᵀb: the normal equations.',
    formula: 'r = A x - b\nE = ‖r‖²',
    inputs: 'A=[[1,0],[1,1],[1,2]]\nx=[0.5,0.5] b=[1,2,2]',
    wrt: 'x',
  },
  {
    title: 'The Jacobian of softmax',
    about: 'The result is a vector, so its derivative is a matrix with a row for each output.',
    formula: 'p = softmax(z)',
    inputs: 'z=[1,2,0.5]',
    wrt: 'z',
  },
  {
    title: 'A gradient that vanishes',
    about: 'Each sigmoid multiplies the gradient by ¼ at most. Watch it shrink on the way back.',
    formula: 'h1 = σ(x)\nh2 = σ(h1)\nh3 = σ(h2)\nh4 = σ(h3)',
    inputs: 'x=0.5',
    wrt: 'x',
  },
  {
    title: 'Exercise: two steps',
    task: 'A recurrent unit uses the same weight twice. Find ∂h2/∂w.',
    answer: 'withheld',
    formula: 'h1 = tanh(w h0)\nh2 = tanh(w h1)',
    inputs: 'w=0.9 h0=0.5',
    wrt: 'w',
  },
];
