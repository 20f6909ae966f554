"""What an experimenter does with the sittings: monitor, exclude, pay and attach scores."""
