#pragma once

#include "model/document/evaluator.h"

#include <QDialog>

class QLineEdit;

namespace moduscope {

class Banner;

/// Asks for the files of predictions that were made elsewhere, their class names and a label map.
class PredictionsDialog : public QDialog {
    Q_OBJECT
public:
    /// Deletes itself when closed.
    PredictionsDialog(Evaluator& evaluator, const PredictionRequest& offer, QWidget* parent);

    /// Closes once the files have been read. Otherwise it says why not.
    void accept() override;

private:
    Evaluator& m_evaluator;
    QLineEdit* m_path;
    QLineEdit* m_predicted;
    QLineEdit* m_labels;
    QLineEdit* m_labelMap;
    Banner* m_problem;
    bool m_isReading = false;
};

} // namespace moduscope
