// The view of the final data.
import { button, byId, el, typed } from './dom.js';
import { VirtualList } from './list.js';
import { count, shorten, show, word } from './text.js';
import { factsOf, storedView, typeOf } from './values.js';

/**
 * @param {Model} model
 * @param {(key: Bytes) => void} showKey
 */
export function startDataView({ held, trace }, showKey) {
  const input = typed('data-filter', HTMLInputElement);
  const list = new VirtualList(byId('data-list'), keyRow, choose);

  /** @param {Held | undefined} item */
  function choose(item) {
    list.select(item);
    byId('data-value').replaceChildren(...(item ? [
      el('h2', 'code', word(item.key)), el('p', 'muted', factsOf(item)),
      button('link', () => showKey(item.key), 'Every command that touched it'), storedView(item),
    ] : []));
  }

  function refill() {
    const text = input.value.toLowerCase();
    list.fill(held.filter(({ key }) => show(key).toLowerCase().includes(text)), held.length > 0 ? 'No key matches.' : 'There are no keys.');
    choose(list.items[0]);
  }

  const omitted = trace.nodes.reduce((sum, node) => sum + (node.omitted ?? 0), 0);
  byId('data-note').textContent = [
    count(held.length, 'key'), omitted && `${omitted.toLocaleString('en')} more did not fit in this page`,
    trace.nodes.some((node) => node.busy) && 'a script was running, so its server’s keys could not be read',
  ].filter(Boolean).join('; ');
  input.addEventListener('input', refill);
  refill();
  return list;
}

/** @param {Held} held */
function keyRow(held) {
  const place = `${held.db ? `db ${held.db} ` : ''}${held.node.port ? `:${held.node.port} ` : ''}`;
  return el('div', 'row', el('span', 'code', shorten(word(held.key), 200)), el('small', '', place + typeOf(held)));
}
