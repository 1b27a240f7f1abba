import { el } from './dom.js';

/** As in style.css. */
const rowHeight = 26;

/**
 * A list box that has elements only for the rows in sight.
 * @template T
 */
export class VirtualList {
  /**
   * @param {HTMLElement} box
   * @param {(item: T, i: number) => HTMLElement} render
   * @param {(item: T) => void} choose
   */
  constructor(box, render, choose) {
    this.box = box;
    this.render = render;
    this.choose = choose;
    /** @type {T[]} */
    this.items = [];
    this.selected = -1;
    this.emptyText = '';
    this.rows = box.appendChild(el('div', 'rows'));
    box.addEventListener('scroll', () => this.draw());
    new ResizeObserver(() => this.draw()).observe(box);
  }

  /**
   * @param {T[]} items
   * @param {string} emptyText
   */
  fill(items, emptyText) {
    this.items = items;
    this.emptyText = emptyText;
    this.rows.style.height = items.length > 0 ? `${items.length * rowHeight}px` : '';
  }

  /**
   * Marks an item, and scrolls to it if it is out of sight.
   * @param {T | undefined} item
   */
  select(item) {
    const { box } = this;
    this.selected = item === undefined ? -1 : this.items.indexOf(item);
    const below = this.selected * rowHeight - box.scrollTop;
    const room = box.clientHeight - rowHeight;
    if (below < -rowHeight || below > room + rowHeight) box.scrollTop += below - room / 2;
    else box.scrollTop += Math.min(below, 0) + Math.max(below - room, 0);
    this.draw();
  }

  /**
   * Obeys a key that moves the selection, and says whether it was one.
   * @param {string} key
   */
  press(key) {
    const page = Math.floor(this.box.clientHeight / rowHeight);
    const by = new Map([['ArrowUp', -1], ['ArrowLeft', -1], ['k', -1], ['ArrowDown', 1], ['ArrowRight', 1], ['j', 1],
      ['PageUp', -page], ['PageDown', page], ['Home', -Infinity], ['End', Infinity]]).get(key);
    if (by === undefined || this.items.length === 0) return false;
    this.choose(this.items[Math.max(0, Math.min(this.selected + by, this.items.length - 1))]);
    return true;
  }

  draw() {
    const { box, items } = this;
    const first = Math.floor(box.scrollTop / rowHeight);
    const rows = items.slice(first, first + Math.ceil(box.clientHeight / rowHeight) + 1).map((item, n) => {
      const row = this.render(item, first + n);
      row.id = `${box.id}-${first + n}`;
      row.role = 'option';
      row.ariaSelected = String(first + n === this.selected);
      row.ariaPosInSet = String(first + n + 1);
      row.ariaSetSize = String(items.length);
      row.style.top = `${(first + n) * rowHeight}px`;
      row.addEventListener('click', () => this.choose(item));
      return row;
    });
    this.rows.replaceChildren(...(items.length > 0 ? rows : [el('p', 'empty', this.emptyText)]));
    box.setAttribute('aria-activedescendant', this.selected < 0 ? '' : `${box.id}-${this.selected}`);
  }
}
