# One trial of a stored run: its greedy policy, or the policy that it evaluated.
name: run
_target_: mcexp.policies.stored.from_run
run_id: ??? # from `mcexp runs`; the first few digits will do
trial: 0
