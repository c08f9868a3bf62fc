class Coexistence:
    order=None; may_be_first_order=False
    @classmethod
    def of(cls,s): return cls()
