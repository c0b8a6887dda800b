"""The seven stages. A step does one small piece of a stage, through the experiments, and says what came of it."""
