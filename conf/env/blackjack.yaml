# Blackjack (Sutton and Barto, example 5.1).
name: blackjack
_target_: mcexp.envs.blackjack.blackjack
start: null # null deals; [13,2,true] fixes the sum, the dealer's card and a usable ace
gamma: 1.0
max_steps: 10000
