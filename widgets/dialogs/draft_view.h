#pragma once

#include <QGroupBox>

class QLabel;
class QPushButton;

namespace moduscope {

class Banner;
class StepDraft;
struct DraftResult;

/// What a step would do, or why it would fail.
class DraftView : public QGroupBox {
    Q_OBJECT
public:
    explicit DraftView(StepDraft& draft, QWidget* parent = nullptr);

    /// For a mistake that keeps a step from being tried at all. The draft's next news replaces it.
    void showMistake(const std::exception& mistake);

private:
    void refresh();
    void showSizes(const DraftResult& result);
    void showOutputs(const DraftResult& result, QStringList& warnings);

    StepDraft& m_draft;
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
