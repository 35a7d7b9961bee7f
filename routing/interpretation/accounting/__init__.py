"""No word is lost: values are traced to their words, and what is left over is named."""
