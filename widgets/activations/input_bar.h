#pragma once

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;
class QTableView;

namespace moduscope {

class TextTableModel;
class Workspace;
struct PreviewResult;

/// Chooses the current sample, and shows what goes into the model and what it predicts.
class InputBar : public QWidget {
    Q_OBJECT
public:
    explicit InputBar(Workspace& workspace, QWidget* parent = nullptr);

signals:
    /// A click on a prediction.
    void classChosen(int64_t classId);

private:
    QLayout* createControls();
    void chooseSource();
    void chooseFile();
    void useRandomInput();
    void showSource();
    void showResult();
    void showPredictions(const PreviewResult* result);

    Workspace& m_workspace;
    QLabel* m_picture;
    QComboBox* m_source;
    QSpinBox* m_sample;
    QPushButton* m_browse;
    QLineEdit* m_shapes;
    QSpinBox* m_seed;
    QLabel* m_description;
    QLabel* m_tensors;
    TextTableModel* m_predictions;
    QTableView* m_table;
};

} // namespace moduscope
