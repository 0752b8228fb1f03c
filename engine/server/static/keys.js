// A key writes its sign at the cursor. Without this script, the server adds it at the end.
const box = document.getElementById("answer");
for (const key of document.querySelectorAll(".keys button")) {
  key.type = "button";
  key.addEventListener("mousedown", (event) => event.preventDefault()); // the keyboard stays up
  key.addEventListener("click", () => {
    box.setRangeText(key.value, box.selectionStart, box.selectionEnd, "end");
    box.focus();
  });
}
box.setSelectionRange(box.value.length, box.value.length);

// The second half of a double Enter must not confirm a reading that nobody has looked at.
const confirming = document.querySelector(".actions > .unhurried:first-child");
box.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.repeat || confirming?.getAnimations().length)) event.preventDefault();
});
