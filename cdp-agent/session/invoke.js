/* exported invoke */

/**
 * Calls a method of the kit. A method refuses by throwing a sentence for the model.
 * @this {any} @param {string} method @param {number} refsGiven @param {unknown} argument
 */
function invoke(method, refsGiven, argument) {
  this.refsGiven = refsGiven;
  return this[method](argument);
}
