// Calls the C glue, and reads its replies. glue/glue.h and glue/reply.h are the other side.
import createModule from 'gradweave-module';

const ROW_KEYS = new Set(['symbol', 'value', 'gradient', 'derivative', 'definition', 'isInput']);
const TENSOR_KEYS = new Set(['value', 'gradient']);

const numbersIn = (text) => (text ? text.split(' ').map(Number) : []);

function tensorOf(text) {
  const [shape, elements] = text.split(';').map(numbersIn);
  return { shape, elements };
}

function parseReply(text) {
  const fields = text.split('\0');
  const reply = { rows: [], unset: [] };
  for (let i = 1; i < fields.length; i += 2) {
    const [key, value] = [fields[i], fields[i + 1]];
    if (key === 'row') reply.rows.push({ name: value });
    else if (key === 'unset') reply.unset.push(value);
    else if (!ROW_KEYS.has(key)) reply[key] = value;
    else reply.rows.at(-1)[key] = TENSOR_KEYS.has(key) ? tensorOf(value) : value;
  }
  return reply;
}

export async function openLibrary(compiled) {
  const module = await createModule({
    instantiateWasm(imports, receive) {
      receive(new WebAssembly.Instance(compiled, imports), compiled);
    },
  });
  const read = (name) => new TextDecoder().decode(module.FS.readFile(name));

  // A text, a list of texts or a Float64Array goes as a pointer, which `blocks` then holds.
  function toArgument(value, blocks) {
    if (typeof value !== 'object' && typeof value !== 'string') return Number(value);
    let data = value;
    if (typeof value === 'string') data = new TextEncoder().encode(`${value}\0`);
    if (Array.isArray(value)) data = Uint32Array.from(value, (text) => toArgument(text, blocks));
    blocks.push(module._malloc(data.byteLength));
    module.HEAPU8.set(new Uint8Array(data.buffer), blocks.at(-1));
    return blocks.at(-1);
  }

  function call(name, ...values) {
    const blocks = [];
    module[`_${name}`](...values.map((value) => toArgument(value, blocks)));
    blocks.forEach((block) => module._free(block));
    return parseReply(read('reply'));
  }

  return { call, read };
}
