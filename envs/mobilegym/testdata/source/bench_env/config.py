"""A stand-in for the parts of MobileGym's bench_env that forkgap calls."""


class RunnerConfig:
    def __init__(self, agent, model_name, eval_mode):
        self.extra = 15 if eval_mode == "grounded" else 0

    def get_max_steps(self, task):
        return 15 + self.extra
