"""What an experimenter does with the sittings: watch, judge, pay and add to them."""
