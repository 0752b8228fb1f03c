"""The one way in for answers: from a file or a frame, in any layout, to `Responses`."""
