"""What a model is: the pipeline from waveform to label, classifiers, and their weights files."""
