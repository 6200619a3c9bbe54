#pragma once

#include "model/document/diagnosis.h"

#include <QWidget>

class QComboBox;

namespace moduscope {

class DataSource;
class SampleReview;
class ScatterView;
class StudyStatus;

/// The run's samples as the selected module sees them. Those under review are lit.
class EmbeddingPanel : public QWidget {
    Q_OBJECT
public:
    EmbeddingPanel(RunStudy<SampleMap>& map, SampleReview& review, DataSource& data);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    enum class Colouring { Label, Prediction, Error };

    void refresh();
    void markCurrent();
    QString finding() const;
    QString describe(size_t point) const;
    void review(const std::vector<size_t>& points);

    RunStudy<SampleMap>& m_map;
    SampleReview& m_review;
    DataSource& m_data;
    StudyStatus* m_status;
    QComboBox* m_colouring;
    ScatterView* m_view;
    /// What is shown, with a prediction for each point. See SampleOutcome.
    RunPtr m_run;
    std::shared_ptr<const Embedding> m_embedding;
    std::vector<Prediction> m_predictions;
};

} // namespace moduscope
