#include "widgets/dialogs/predictions_dialog.h"

#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>

namespace moduscope {

PredictionsDialog::PredictionsDialog(Evaluator& evaluator, const PredictionRequest& offer,
                                     QWidget* parent)
    : QDialog(parent)
    , m_evaluator(evaluator)
    , m_path(newField("predictionsPath",
                      tr("a table, an .npy file of true labels, or COCO annotations")))
    , m_predicted(newField("predictedPath", tr("an .npy file of ids or scores, or COCO results")))
    , m_labels(newField("classNamesPath", tr("optional: a text list, a JSON map or a config.json")))
    , m_labelMap(newField("labelMapPath", tr("optional: renames or merges labels on both sides")))
    , m_problem(new Banner)
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Open predictions"));
    auto* form = new QFormLayout(this);
    form->addRow(plainLabel(tr("A table needs a column of true labels and one of predicted labels, "
                               "as ids or names. No model is needed.")));
    const auto addRow = [&](const QString& title, QLineEdit* field, const QString& path,
                            const QString& filter) {
        field->setText(path);
        form->addRow(title,
                     withBrowseButton(field, [this, title, filter](const PathCallback& chosen) {
                         askForFile(this, QString(title).remove('&'), filter, chosen);
                     }));
    };
    addRow(tr("&Table or true labels"), m_path, offer.path,
           tr("Predictions (*.csv *.tsv *.txt *.jsonl *.xlsx *.parquet *.npy *.json)"));
    addRow(tr("&Predicted labels"), m_predicted, offer.predicted,
           tr("Arrays and detections (*.npy *.json)"));
    addRow(tr("Class &names"), m_labels, offer.labels, tr("Class names (*.txt *.json)"));
    addRow(tr("Label &map"), m_labelMap, offer.labelMap,
           tr("Label maps (*.json *.csv *.tsv *.xlsx *.parquet)"));
    form->addRow(m_problem);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel);
    QPushButton* swap =
        buttons->addButton(tr("&Swap true and predicted"), QDialogButtonBox::ResetRole);
    form->addRow(buttons);
    resize(90 * fontMetrics().averageCharWidth(), sizeHint().height());

    const auto updateButtons = [this, buttons, swap] {
        buttons->button(QDialogButtonBox::Open)->setEnabled(!pathIn(*m_path).isEmpty());
        swap->setEnabled(!pathIn(*m_predicted).isEmpty());
    };
    connect(m_path, &QLineEdit::textChanged, this, updateButtons);
    connect(m_predicted, &QLineEdit::textChanged, this, updateButtons);
    connect(swap, &QPushButton::clicked, this, [this] {
        const QString truth = m_path->text();
        m_path->setText(m_predicted->text());
        m_predicted->setText(truth);
    });
    connect(buttons, &QDialogButtonBox::accepted, this, &PredictionsDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    updateButtons();
}

void PredictionsDialog::accept()
{
    if (std::exchange(m_isReading, true))
        return;
    m_evaluator.openPredictions(
        {pathIn(*m_path), pathIn(*m_predicted), pathIn(*m_labels), pathIn(*m_labelMap)},
        [dialog = QPointer(this)](const std::optional<Problem>& problem) {
            if (!dialog)
                return;
            dialog->m_isReading = false;
            if (problem)
                dialog->m_problem->showProblem(*problem);
            else
                dialog->done(Accepted);
        });
}

} // namespace moduscope
