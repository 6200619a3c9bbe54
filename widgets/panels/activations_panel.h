#pragma once

#include <QWidget>

class QComboBox;
class QLabel;
class QSpinBox;

namespace moduscope {

class Banner;
class TensorView;
class Workspace;

/// What the focused node outputs on the current sample.
class ActivationsPanel : public QWidget {
    Q_OBJECT
public:
    explicit ActivationsPanel(Workspace& workspace, QWidget* parent = nullptr);

private:
    void showSample();
    void showResult();
    void showOutput();
    QString hint() const;

    Workspace& m_workspace;
    QSpinBox* m_sample;
    QLabel* m_sampleText;
    Banner* m_problem;
    QComboBox* m_outputs;
    QLabel* m_summary;
    TensorView* m_view;
    QLabel* m_hint;
};

} // namespace moduscope
