#include "widgets/dialogs/constructor_fields.h"

#include "widgets/common/fields.h"

#include <QObject>
#include <QStringList>

namespace moduscope {

QLineEdit* newArgumentsField()
{
    return newField("arguments", QObject::tr("None; or such as num_classes=10, widths=(64, 128)"));
}

Strings argumentsIn(const QString& text)
{
    QStringList parts = {QString()};
    int depth = 0;
    QChar quote;
    for (const QChar letter : text) {
        if (quote.isNull())
            depth += int(QStringView(u"([{").contains(letter))
                - int(QStringView(u")]}").contains(letter));
        if (letter == quote || (quote.isNull() && (letter == '"' || letter == '\'')))
            quote = quote.isNull() ? letter : QChar();
        if (letter == ',' && depth == 0 && quote.isNull())
            parts.append(QString());
        else
            parts.back() += letter;
    }
    Strings arguments;
    for (const QString& part : parts) {
        if (!part.trimmed().isEmpty())
            arguments.push_back(part.trimmed().toStdString());
    }
    return arguments;
}

QLineEdit* newShapesField()
{
    return newField("inputShapes", QObject::tr("Inferred; or such as 1,3,224,224; 1,16:int64"));
}

Strings shapesIn(QString text)
{
    Strings shapes;
    for (const QString& shape : text.remove(' ').split(';', Qt::SkipEmptyParts))
        shapes.push_back(shape.toStdString());
    return shapes;
}

} // namespace moduscope
