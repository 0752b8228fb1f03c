// The steps of a launch that only the browser can take. Each page also has a way on without them.
"use strict";

const PATIENCE = 3000; // milliseconds

// Ask the platform to store or give a value. Only its registered sites are spoken to or believed.
function askPlatform({ target, sites, key }, subject, value) {
  return new Promise((resolve, reject) => {
    const host = window.parent === window ? window.opener : window.parent;
    const origins = sites.split(" ");
    const id = `${subject}-${key}`;
    window.addEventListener("message", ({ origin, data }) => {
      if (origins.includes(origin) && data?.subject === `${subject}.response` && data.message_id === id) {
        data.error ? reject(data.error) : resolve(data.value);
      }
    });
    setTimeout(reject, PATIENCE);
    const frame = target === "_parent" ? host : host.frames[target];
    for (const origin of origins) {
      frame.postMessage({ subject, message_id: id, key: `kst-launch-${key}`, value }, origin);
    }
  });
}

const step = document.querySelector("[data-step]");
const show = (isWaiting) => {
  document.getElementById("waiting").hidden = !isWaiting;
  document.getElementById("otherwise").hidden = isWaiting;
};

const steps = {
  store() {
    show(true);
    askPlatform(step.dataset, "lti.put_data", step.dataset.proof).then(
      () => location.replace(step.dataset.next),
      () => show(false),
    );
  },
  fetch() {
    show(true);
    askPlatform(step.dataset, "lti.get_data").then(
      (proof) => {
        step.elements.proof.value = proof ?? "";
        step.submit();
      },
      () => show(false),
    );
  },
  send: () => step.submit(),
  close() {
    step.hidden = false;
    step.onclick = () => (window.opener ?? window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
  },
};
steps[step?.dataset.step]?.();
