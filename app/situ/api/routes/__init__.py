"""One router per resource. A route only translates."""
