// Browsers ignore autofocus in another site's frame. The focus is never taken from that site.
if (document.hasFocus()) document.querySelector("[autofocus]")?.focus();
