"""How do the ELMs compare with the usual models on this data?"""

from common import arguments

import ga_elm

args = arguments(__doc__, repeats=5)
for dataset in args.data:
    comparison = ga_elm.compare_models(
        dataset,
        repeats=args.repeats,
        ordered=args.ordered,
        jobs=args.jobs,
        client=args.scheduler,
        progress=True,
    )
    print(dataset.name)
    print(comparison.table().to_string(index=False))
    print(comparison.verdict())
    print(f"The report is {comparison.report(args.out / dataset.name)}")
