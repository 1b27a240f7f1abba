// Shows a value in full: a word, a reply, or a key of the final data.
import { el, table } from './dom.js';
import { count, decode, duration, replyLine, show, visible } from './text.js';

/**
 * Gives bytes as a block: JSON laid out, and text with its own line breaks.
 * @param {Bytes} bytes
 */
export function block(bytes) {
  if (bytes === '') return el('span', 'muted', '(empty)');
  const text = decode(bytes);
  if (text === undefined) return el('pre', '', show(bytes));
  return el('pre', '', ...(jsonParts(text) ?? [text.split('\n').map(visible).join('\n')]));
}

/**
 * Lays out an object or array token by token, since parsing would round its numbers.
 * @param {string} text
 */
function jsonParts(text) {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  const tokens = text.match(/"(?:[^"\\]|\\.)*"|\[\s*\]|\{\s*\}|[[\]{},:]|[^\s[\]{},:"]+/g) ?? [];
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.min(depth, 20))}`;
  return tokens.map((token, i) => {
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    if ('{[,'.includes(token)) return token + newLine();
    if ('}]'.includes(token)) return newLine() + token;
    if (token === ':') return ': ';
    return tokens[i + 1] === ':' ? el('span', 'json-name', visible(token)) : visible(token);
  });
}

/**
 * @param {Reply} reply
 * @returns {HTMLElement}
 */
export function replyView(reply) {
  const { items, missing, type } = reply;
  const rest = missing ? [el('p', 'muted', `and ${count(missing, items ? 'item' : 'byte')} that the log did not keep`)] : [];
  if (!items?.length) return el('div', type === '-' ? 'error-text' : '', type === '$' ? block(reply.text ?? '') : el('pre', '', replyLine(reply)), ...rest);
  if (type !== '%') return el('div', '', el('ol', '', ...items.map((item) => el('li', '', replyView(item)))), ...rest);
  return el('div', '', el('dl', '', ...items.map((item, i) => el(i % 2 ? 'dd' : 'dt', '', replyView(item)))), ...rest);
}

/** What the words of each type's elements are, and what it counts. */
const shapes = new Map([
  ['list', { columns: ['Element'], unit: 'element' }],
  ['set', { columns: ['Member'], unit: 'member' }],
  ['zset', { columns: ['Member', 'Score'], unit: 'member' }],
  ['hash', { columns: ['Field', 'Value'], unit: 'field' }],
  ['array', { columns: ['Index', 'Value'], unit: 'element' }],
  ['vectorset', { columns: ['Element', 'Vector', 'Attributes'], unit: 'element' }],
  ['TSDB-TYPE', { columns: ['Timestamp', 'Value'], unit: 'sample' }],
  ['TopK-TYPE', { columns: ['Item', 'Count'], unit: 'item' }],
  ['TDIS-TYPE', { columns: ['Mean', 'Weight'], unit: 'centroid' }],
]);
const typeNames = new Map([['ReJSON-RL', 'JSON'], ['zset', 'sorted set'], ['TSDB-TYPE', 'time series'], ['TopK-TYPE', 'top-k'],
  ['TDIS-TYPE', 't-digest'], ['MBbloom--', 'Bloom filter'], ['MBbloomCF', 'cuckoo filter'], ['CMSk-TYPE', 'count-min sketch']]);

/** @param {Held} held */
export function typeOf(held) {
  return typeNames.get(held.type) ?? held.type;
}

/**
 * Gives its type, size, lifetime and place.
 * @param {Held} held
 */
export function factsOf(held) {
  const { type, length, ttl, db, node } = held;
  const unit = type === 'string' ? 'byte' : shapes.get(type)?.unit;
  return [
    typeOf(held), type === 'stream' ? count(length, 'entry', 'entries') : unit && count(length, unit),
    ttl !== undefined && `expires in ${duration(ttl * 1000)}`, db && `database ${db}`, node.port && `port ${node.port}`, node.replica && 'replica',
  ].filter(Boolean).join(' · ');
}

/** @param {Held} held */
export function storedView({ type, elements, length, groups }) {
  const shape = shapes.get(type);
  const parts = [];
  if (type === 'stream') {
    const fields = (/** @type {Bytes[]} */ words) => el('dl', '', ...words.map((text, i) => el(i % 2 ? 'dd' : 'dt', '', block(text))));
    if (groups?.length) {
      parts.push(table(['Group', 'Consumers', 'Pending', 'Last delivered'], groups.map((g) => [block(g.name), `${g.consumers}`, `${g.pending}`, g.lastDelivered])));
    }
    parts.push(table(['Entry, newest first', 'Fields'], elements.map(([id, ...words]) => [block(id), fields(words)])));
  } else if (type === 'list') {
    parts.push(table(['Index', 'Element'], elements.map(([text], i) => [`${i}`, block(text)])));
  } else if (shape) {
    parts.push(table(shape.columns, elements.map((words) => shape.columns.map((_, i) => (i < words.length ? block(words[i]) : '')))));
  } else {
    parts.push(...elements.map((words) => block(words.join(' '))));
  }
  if ((shape || type === 'stream') && length > elements.length) parts.push(el('p', 'muted', `and ${(length - elements.length).toLocaleString('en')} more`));
  return el('div', 'stored', ...parts);
}
