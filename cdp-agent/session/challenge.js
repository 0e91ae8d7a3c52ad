/* exported addChallenges */

/** Recognises CAPTCHAs and other checks for bots, which are the user's to pass. @param {any} kit */
function addChallenges(kit) {
  const FRAMES =
    /\/recaptcha\/(api2|enterprise)\/|hcaptcha\.com\/|challenges\.cloudflare\.com\/|\/cdn-cgi\/challenge-platform\/|captcha-delivery\.com\/|(arkoselabs|funcaptcha)\.com\//;
  const BOXES =
    '.g-recaptcha, .h-captcha, .cf-turnstile, .frc-captcha, .geetest_holder, #px-captcha, #challenge-form, #challenge-stage, awswaf-captcha';
  const ANSWERS = '[name=g-recaptcha-response], [name=h-captcha-response], [name=cf-turnstile-response], [name=frc-captcha-solution]';
  const TITLES = /^(just a moment(\.\.\.|…)|attention required! \| cloudflare|robot check|human verification|are you a (robot|human)\??)$/i;
  const PHRASES =
    /verify(ing)? (that )?you are (a )?human|(confirm|prove|make sure) (that )?you('re| are) (not a robot|human)|unusual traffic from your|checking (your browser|if the site connection)|(type|enter) the characters you see|complete the (captcha|security check)/i;

  // More than this is a page with something else on it, such as an article on the subject.
  const [WALL_MAX_ELEMENTS, WALL_MAX_CHARS] = [300, 1000];

  /** A site may also put a box's class on its own button, for a check that asks nothing. @param {any} element */
  const isWidget = (element) =>
    element.localName === 'iframe'
      ? FRAMES.test(element.src) && !element.src.includes('size=invisible')
      : element.matches(BOXES) && !element.matches('button, input, [data-size=invisible]');

  /** @param {Element} element */
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });

  return Object.assign(kit, {
    /** @param {Element | null} element */
    refuseChallenge(element) {
      for (; element; element = kit.parentOf(element)) {
        if (isWidget(element)) kit.refuse('blocked: that is a CAPTCHA, which is not yours to solve. Ask the user to take over.');
      }
    },

    /** "wall" if a check is all that the page has, "widget" if it has one among other things, or else "". */
    challenge() {
      const isSolved = Array.from(document.querySelectorAll(ANSWERS)).some((/** @type {any} */ field) => field.value);
      const hasWidget = !isSolved && Array.from(document.querySelectorAll(`iframe, ${BOXES}`)).some((one) => isWidget(one) && isShown(one));
      const isSmall = !document.getElementsByTagName('*')[WALL_MAX_ELEMENTS];
      const text = isSmall ? (document.body?.innerText ?? '') : null;
      const isBare = text !== null && text.length < WALL_MAX_CHARS;
      if (TITLES.test(document.title) || (isBare && !isSolved && (hasWidget || PHRASES.test(text)))) return 'wall';
      return hasWidget ? 'widget' : '';
    },
  });
}
