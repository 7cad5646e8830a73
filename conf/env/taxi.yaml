# Gymnasium's Taxi-v4: fetch a passenger and deliver them.
name: taxi
_target_: mcexp.envs.taxi.taxi
rainy: false # a move drifts sideways one time in five
gamma: 0.99
max_steps: 200
