#pragma once

#include "model/document/sample_shelf.h"

#include <QWidget>

namespace moduscope {

class ConfusionPlot;
class MatrixView;
class SampleList;

/// A run's matrix, or that of its entities, with the samples behind the selected cell.
class MatrixPage : public QWidget {
    Q_OBJECT
public:
    MatrixPage(SampleShelf& shelf, bool showsEntities, QWidget* parent = nullptr);

    /// Null lets go of the last run.
    void setRun(const RunPtr& run);
    ConfusionPlot& plot() const;

signals:
    void sampleChosen(const moduscope::RunPtr& run, int64_t sample);

private:
    void listSamples();

    bool m_showsEntities;
    RunPtr m_run;
    SampleList* m_samples;
    MatrixView* m_view;
};

} // namespace moduscope
