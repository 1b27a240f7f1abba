// How bytes, replies and times are spelled.

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const namedEscapes = new Map([['\n', '\\n'], ['\r', '\\r'], ['\t', '\\t'], ['\\', '\\\\']]);

/**
 * Decodes UTF-8, or returns undefined for binary.
 * @param {Bytes} bytes
 */
export function decode(bytes) {
  try {
    return utf8.decode(Uint8Array.from(bytes, (c) => c.charCodeAt(0)));
  } catch {
    return undefined;
  }
}

/** @param {string} c */
function escapeOf(c) {
  const code = /** @type {number} */ (c.codePointAt(0));
  return namedEscapes.get(c) ?? (code < 0x80 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u{${code.toString(16)}}`);
}

/**
 * Spells out the characters that are invisible or reorder their neighbours.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/(?! )[\p{C}\p{Z}]/gu, escapeOf);
}

/**
 * Gives bytes as one line of text. Different bytes give different text.
 * @param {Bytes} bytes
 */
export function show(bytes) {
  if (/^[ -[\]-~]*$/.test(bytes)) return bytes;
  const text = decode(bytes);
  if (text !== undefined) return visible(text.replaceAll('\\', '\\\\'));
  return bytes.replace(/[^ -[\]-~]/g, (c) => (c < '\x80' ? escapeOf(c) : `\\x${c.charCodeAt(0).toString(16)}`));
}

/**
 * Is show, with quotes where the word's ends would be unclear.
 * @param {Bytes} bytes
 */
export function word(bytes) {
  return bytes === '' || bytes.includes(' ') ? `"${show(bytes)}"` : show(bytes);
}

/**
 * Gives a key as the filter takes it.
 * @param {Bytes} key
 */
export function keyName(key) {
  return show(key) || '""';
}

/**
 * @param {string} text
 * @param {number} length
 */
export function shorten(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/**
 * @param {Reply} reply
 * @returns {string}
 */
export function replyLine(reply) {
  const more = reply.missing ? '…' : '';
  if (reply.items) {
    const items = reply.items.map(replyLine);
    if (reply.type !== '%') return `[${items.join(', ')}${more}]`;
    return `{${items.map((item, i) => (i === 0 ? item : `${i % 2 ? ':' : ','} ${item}`)).join('')}${more}}`;
  }
  const text = show(reply.text ?? '');
  switch (reply.type) {
    case '_': return '(nil)';
    case '#': return String(text === 't');
    case '$': return `"${text}${more}"`;
    default: return text;
  }
}

/** @param {number} micros */
export function duration(micros) {
  /** @type {[number, string][]} */
  const units = [[864e8, 'days'], [36e8, 'h'], [6e7, 'min'], [1e6, 's']];
  const [size, unit] = units.find(([least]) => micros >= least) ?? [1e3, 'ms'];
  return `${Number((micros / size).toPrecision(3))} ${unit}`;
}

/** @param {number} micros */
export function instant(micros) {
  return `${(micros / 1000).toFixed(3)} ms`;
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun, plural = `${noun}s`) {
  return `${n.toLocaleString('en')} ${n === 1 ? noun : plural}`;
}
