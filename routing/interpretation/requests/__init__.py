"""Reading one request: by an example or the classifier, with its free text and its time."""
