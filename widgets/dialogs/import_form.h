#pragma once

#include "model/import/importer.h"

#include <QWidget>

class QComboBox;
class QLineEdit;

namespace moduscope {

/// The fields of an ImportRequest.
class ImportForm : public QWidget {
    Q_OBJECT

public:
    ImportForm(const QString& weights, const QString& key);

    /// A name with its source, as in "timm:resnet18". One with a slash is taken to be on Hugging
    /// Face.
    void setName(const QString& name);
    bool isComplete() const;
    ImportRequest request() const;
    /// Makes the chosen interpreter the one that the next form offers.
    void rememberPython() const;

signals:
    void changed();

private:
    void layOut();
    void followSource();

    QComboBox* m_source;
    QLineEdit* m_name;
    QLineEdit* m_weights;
    QLineEdit* m_key;
    QLineEdit* m_skip;
    QLineEdit* m_arguments;
    QLineEdit* m_shapes;
    QLineEdit* m_python;
    QLineEdit* m_output;
    /// What the output field would hold if the user had not changed it.
    QString m_suggestion;
};

} // namespace moduscope
