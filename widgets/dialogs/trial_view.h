#pragma once

#include <QGroupBox>

class QLabel;
class QPushButton;

namespace moduscope {

class Banner;
class StepTrial;
struct TrialResult;

/// What a step would do, or why it would fail.
class TrialView : public QGroupBox {
    Q_OBJECT
public:
    explicit TrialView(StepTrial& trial, QWidget* parent = nullptr);

    /// For a mistake that keeps a step from being tried at all. The trial's next news replaces it.
    void showMistake(const std::exception& mistake);

private:
    void refresh();
    void showSizes(const TrialResult& result);
    void showOutputs(const TrialResult& result, QStringList& warnings);

    StepTrial& m_trial;
    Banner* m_banner;
    QLabel* m_summary;
    QPushButton* m_insist;
    QWidget* m_figures;
    QLabel* m_parameters = nullptr;
    QLabel* m_trainable = nullptr;
    QLabel* m_size = nullptr;
    QLabel* m_output = nullptr;
};

} // namespace moduscope
