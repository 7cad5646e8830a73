logs: nothing # nothing, number or series
env: frozen_lake
schedule: power
seed: 0
trials: 50
episodes: 100000
checkpoints: 100
