// The points to train on, each as [x₁, x₂, class].
export const RANGES = { x: [-0.9, 1.9], y: [-0.5, 1.5] };
export const MOST_POINTS = 500;

export const rounded = (coordinate) => Math.round(coordinate * 100) / 100 + 0;

function truthTable(gate) {
  return [0, 1].flatMap((a) => [0, 1].map((b) => [a, b, gate(a, b)]));
}

// The classes take turns. Steps of an irrational size spread the points the same way every time.
function scattered(place) {
  return Array.from({ length: 80 }, (_, i) => {
    const [x, y] = place(i % 2, ((i >> 1) * 0.618034) % 1, ((i * Math.SQRT2) % 1) - 0.5);
    return [rounded(x), rounded(y), i % 2];
  });
}

export const DATASETS = {
  and: truthTable((a, b) => a & b),
  or: truthTable((a, b) => a | b),
  xor: truthTable((a, b) => a ^ b),
  moons: scattered((which, along, aside) => {
    const radius = (which ? -1 : 1) * (0.75 + 0.22 * aside);
    const [x, y] = which ? [0.875, 0.68] : [0.125, 0.32];
    return [x + radius * Math.cos(Math.PI * along), y + radius * Math.sin(Math.PI * along)];
  }),
  circles: scattered((which, along, aside) => {
    const radius = (which ? 0.28 : 0.78) + 0.22 * aside;
    const angle = 2 * Math.PI * along;
    return [0.5 + radius * Math.cos(angle), 0.5 + radius * Math.sin(angle)];
  }),
};

export const pointsToText = (points) => points.map((point) => point.join('_')).join('*');

export const pointsFromText = (text) =>
  text ? text.split('*').map((point) => point.split('_').map(Number)) : [];

const within = (value, [low, high]) => value >= low && value <= high;

export const isInRange = ([x, y]) => within(x, RANGES.x) && within(y, RANGES.y);

export function arePoints(text) {
  const points = pointsFromText(text);
  const isPoint = (point) => point.length === 3 && isInRange(point) && [0, 1].includes(point[2]);
  return points.length <= MOST_POINTS && points.every(isPoint);
}

export const pointsOf = (state) => DATASETS[state.data] ?? pointsFromText(state.points);
