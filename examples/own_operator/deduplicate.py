import csv
from pathlib import Path

from airflow.sdk import BaseOperator


class DeduplicateOperator(BaseOperator):
    """Copies a CSV file, keeping the last row for each value of a column."""

    template_fields = ("source", "target", "key")

    def __init__(self, *, source, target, key, **kwargs):
        super().__init__(**kwargs)
        self.source = source
        self.target = target
        self.key = key

    def execute(self, context):
        with open(self.source, newline="") as file:
            reader = csv.DictReader(file)
            if self.key not in reader.fieldnames:
                raise ValueError(f"{self.source} has no column {self.key!r}")
            rows = {row[self.key]: row for row in reader}
        Path(self.target).parent.mkdir(exist_ok=True)
        with open(self.target, "w", newline="") as file:
            writer = csv.DictWriter(file, reader.fieldnames)
            writer.writeheader()
            writer.writerows(rows.values())
        self.written = len(rows)
        return self.written

    # These import OpenLineage late, so that the operator also works where it isn't installed.

    def get_openlineage_facets_on_start(self):
        from airflow.providers.openlineage.extractors import OperatorLineage
        from openlineage.client.event_v2 import InputDataset, OutputDataset

        return OperatorLineage(
            inputs=[InputDataset("file", self.source)], outputs=[OutputDataset("file", self.target)]
        )

    def get_openlineage_facets_on_complete(self, task_instance):
        from openlineage.client.facet_v2 import output_statistics_output_dataset as statistics

        lineage = self.get_openlineage_facets_on_start()
        lineage.outputs[0].outputFacets = {
            "outputStatistics": statistics.OutputStatisticsOutputDatasetFacet(rowCount=self.written)
        }
        return lineage

    def get_openlineage_facets_on_failure(self, task_instance):
        lineage = self.get_openlineage_facets_on_start()
        lineage.outputs = []
        return lineage
