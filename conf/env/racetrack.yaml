# The racetrack (Sutton and Barto, exercise 5.12).
name: racetrack
_target_: mcexp.envs.racetrack.racetrack
track: bend # or chicane
path: null # a track file, in place of track
noise: 0.1 # the chance that an action changes no speed
min_speed: 0 # in each direction; below 0, the car can also drive down and left
max_speed: 4
gamma: 1.0
max_steps: 10000
