// Puts the page together, and routes the keyboard.
import { startDataView } from './data.js';
import { button, byId, el } from './dom.js';
import { EventsView } from './events.js';
import { findAll } from './findings.js';
import { buildModel, toneOf } from './model.js';
import { count, duration, show } from './text.js';

function main() {
  const model = buildModel(JSON.parse(byId('trace').textContent ?? ''));
  const events = new EventsView(model, () => raiseView('events'));
  const data = startDataView(model, (key) => events.showKey(key));
  showHeader(model);
  const moveFinding = showFindings(findAll(model), events);

  const dark = matchMedia('(prefers-color-scheme: dark)');
  /** @param {boolean} on */
  const setDark = (on) => {
    document.documentElement.classList.toggle('dark', on);
    events.timeline.draw();
  };
  const switchTheme = () => setDark(!document.documentElement.classList.contains('dark'));
  setDark(dark.matches);
  dark.addEventListener('change', () => setDark(dark.matches));
  byId('theme').addEventListener('click', switchTheme);
  byId('tab-events').addEventListener('click', () => raiseView('events'));
  byId('tab-data').addEventListener('click', () => raiseView('data'));

  document.addEventListener('keydown', (event) => {
    const { key, target } = event;
    const onData = !byId('data-view').hidden;
    const list = onData ? data.box : events.list.box;
    const typing = target instanceof HTMLSelectElement || (target instanceof HTMLInputElement && target.type !== 'checkbox');
    const ownsKey = (target instanceof HTMLButtonElement && key === 'Enter')
      || (target instanceof HTMLElement && !!target.closest('#details, #data-value') && /^(Arrow|Page|Home|End)/.test(key));
    if (event.ctrlKey || event.metaKey || event.altKey || ownsKey) return;
    if (typing && (key === 'Escape' || (key === 'Enter' && target instanceof HTMLInputElement))) list.focus();
    else if (typing) return;
    else if (key === 'Escape') events.showAll();
    else if (key === '/') byId(onData ? 'data-filter' : 'filter-text').focus();
    else if (key === 'n' || key === 'p') moveFinding(key === 'n' ? 1 : -1);
    else if (key === 'd') raiseView(onData ? 'events' : 'data');
    else if (key === 't') switchTheme();
    else if (onData && key === 'Enter' && data.selected >= 0) events.showKey(data.items[data.selected].key);
    else if (!(onData ? data : events).press(key)) return;
    event.preventDefault();
  });
  events.list.box.focus();
}

/** @param {'events' | 'data'} chosen */
function raiseView(chosen) {
  if (!byId(`${chosen}-view`).hidden) return;
  for (const name of ['events', 'data']) {
    byId(`${name}-view`).hidden = name !== chosen;
    byId(`tab-${name}`).ariaPressed = String(name === chosen);
  }
  byId(chosen === 'data' ? 'data-list' : 'list').focus();
}

/** @param {Model} model */
function showHeader({ trace, steps }) {
  const errors = steps.filter((step) => toneOf(step) === 'error').length;
  const clients = new Set(steps.filter((step) => step.client).map((step) => step.lane)).size;
  byId('title').textContent = show(trace.title);
  if (trace.title) document.title = `${show(trace.title)} · ${document.title}`;
  byId('summary').textContent = [
    count(steps.length, 'event') + (trace.lost ? `, after ${trace.lost.toLocaleString('en')} that were not kept` : ''),
    count(clients, 'client'), trace.nodes.length > 1 && count(trace.nodes.length, 'node'), count(errors, 'error'), duration(steps.at(-1)?.at ?? 0),
  ].filter(Boolean).join(' · ');
}

/**
 * Lists the findings and opens the first. It returns the function that opens a neighbour.
 * @param {Finding[]} findings
 * @param {EventsView} events
 */
function showFindings(findings, events) {
  let current = 0;
  const cards = findings.map(({ tone, title, story }, i) => button(`finding ${tone}`, () => open(i),
    el('b', '', title), el('span', 'story', ...story.map((part, n) => (n % 2 && part ? el('code', '', part) : part)))));
  /** @param {number} i */
  function open(i) {
    current = (i + findings.length) % findings.length;
    cards.forEach((card, n) => { card.ariaExpanded = String(n === current); });
    cards[current].scrollIntoView({ block: 'nearest' });
    events.open(findings[current]);
  }
  byId('findings').append(...(cards.length > 0 ? cards : [el('p', 'muted', 'Nothing stands out: no error, fault or client left waiting.')]));
  if (cards.length > 0) open(0);
  else events.refilter();
  return (/** @type {number} */ by) => cards.length > 0 && open(current + by);
}

main();
