/* exported makeKit */

/** What the other scripts share: refs, and the tree as it is drawn, through shadow roots and slots. */
function makeKit() {
  // Only the agent can look into a closed shadow root, and that takes it a while for each element.
  const MAX_SUSPECTS = 25;

  /** @type {Map<number, WeakRef<Element>>} */
  const elements = new Map();
  /** @type {WeakMap<Element, number>} */
  const refs = new WeakMap();
  /** @type {WeakMap<Element, ShadowRoot | null>} */
  const closedRoots = new WeakMap();
  /** @type {number[]} */
  const suspects = [];

  const kit = {
    refsGiven: 0,

    /** @param {Element} element */
    refOf(element) {
      if (!refs.has(element)) {
        refs.set(element, ++kit.refsGiven);
        elements.set(kit.refsGiven, new WeakRef(element));
      }
      return /** @type {number} */ (refs.get(element));
    },

    /** @param {number} ref */
    element(ref) {
      const element = elements.get(ref)?.deref();
      return element?.isConnected ? element : kit.refuse(`The ref e${ref} is stale. Take a new snapshot.`);
    },

    /** @param {string} sentence @returns {never} */
    refuse(sentence) {
      throw sentence;
    },

    /** @param {ShadowRoot} root */
    showShadow(root) {
      closedRoots.set(root.host, root);
    },

    /** @param {Element} element */
    shadowOf: (element) => element.shadowRoot ?? closedRoots.get(element),

    /** A custom element may have a closed root, and so may a box that takes up room with nothing in it. @param {Element} element */
    suspect(element) {
      if (element.shadowRoot || closedRoots.has(element) || suspects.length >= MAX_SUSPECTS) return;
      const isHollow = !element.firstChild && /^(div|span|section|p)$/.test(element.localName);
      if (!(element.localName.includes('-') || (isHollow && element.getBoundingClientRect().height > 8))) return;
      closedRoots.set(element, null);
      suspects.push(kit.refOf(element));
    },

    /** @param {Element} element @returns {Iterable<Node>} */
    childrenOf(element) {
      const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
      return assigned.length ? assigned : (kit.shadowOf(element) ?? element).childNodes;
    },

    /** @param {Element} element @returns {Element | null} */
    parentOf: (element) =>
      element.assignedSlot ?? element.parentElement ?? /** @type {any} */ (element.parentNode)?.host ?? null,

    /** One line of a page's text. @param {string | null | undefined} text @param {number} max */
    tidy(text, max) {
      const line = (text ?? '').replace(/[\s\p{Cc}]+/gu, ' ').trim();
      return /** @type {any} */ (line.length > max ? `${line.slice(0, max)}…` : line).toWellFormed();
    },

    /** What a method returns if it may have given out refs. @param {object} members */
    report: (members) => ({ ...members, refsGiven: kit.refsGiven, suspects: suspects.splice(0) }),
  };
  return kit;
}
