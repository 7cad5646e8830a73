# Baird's counterexample, with its eight features (Sutton and Barto, 11.2).
name: baird
_target_: mcexp.envs.baird.baird
gamma: 0.99
max_steps: 1000
