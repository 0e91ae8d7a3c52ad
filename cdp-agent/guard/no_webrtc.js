/* exported removeWebRtc */

/** For a browser whose WebRTC would pass by the proxy. A new window is there before this script can run in it. */
function removeWebRtc() {
  /** @param {any} target */
  function strip(target) {
    try {
      delete target.RTCPeerConnection;
      delete target.webkitRTCPeerConnection;
      target.open = new Proxy(target.open, { apply: (open, self, args) => strip(Reflect.apply(open, self, args)) });
    } catch {
      // There is no window, or it has another origin and so is out of this page's reach too.
    }
    return target;
  }

  strip(window);
}
